PYTHON ?= python3
RUN := scripts/in-env
ENV := .conda/ready
PEERS := .peers/ready
MODELS ?= $(basename $(notdir $(wildcard models_onnx/*.onnx)))
export INPUT VARIABLE

.PHONY: demo test test-windows test-oldest lint env qgis zip newuser bench docs models

demo: $(ENV)
	@$(RUN) python scripts/demo.py

test: lint
	OMP_NUM_THREADS=1 $(RUN) pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

test-windows test-oldest: test-%:
	$(PYTHON) scripts/run_elsewhere.py $* $(ARGS)

lint: $(ENV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	cd .conda/qgis-plugins && ../../$(RUN) mypy --config-file landtherm/pyproject.toml \
		$(addprefix landtherm/,__init__.py api version.py plugin processing training scripts benchmarks)
	$(RUN) lint-imports --no-cache

env: $(ENV)

qgis: $(ENV)
	QT_QPA_PLATFORM= $(RUN) qgis --profiles-path .conda/qgis-profile

zip:
	$(PYTHON) scripts/make_zip.py

newuser: zip
	$(PYTHON) scripts/try_stock_qgis.py $(ARGS)

models: $(ENV)
	for name in $(MODELS); do \
		$(RUN) landtherm-train $$name --only main && cp runs/$$name/main/$$name.onnx models_onnx/ || exit; \
	done

bench: $(ENV) $(PEERS)
	$(RUN) python benchmarks/run.py $(ARGS)

docs: $(ENV)
	QT_HASH_SEED=0 $(RUN) python scripts/make_chains.py
	$(RUN) python scripts/tool_reference.py > docs/tools.md

$(ENV): environment.yml
	@echo "Installing QGIS and the libraries into .conda/ (about 5 GB, once)."
	$(PYTHON) scripts/make_env.py
	touch $@

$(PEERS): benchmarks/peers.txt | $(ENV)
	.conda/bin/python -m venv --clear .peers
	.peers/bin/pip install --quiet --requirement $<
	touch $@
