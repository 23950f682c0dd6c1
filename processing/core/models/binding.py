"""Matches the user's variables to a model's inputs: by their mapping, by name, then by what they measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..choices import comma_separated
from ..cube.quantity import Quantity, is_temperature
from ..errors import InputError, listing
from ..products.catalogue import name_key
from .candidates import CandidateInput, described
from .card import Card, Channel
from .channel_weights import ChannelWeights, centimetres, depth_weights

FEWEST_DEPTHS = 3


@dataclass(frozen=True, eq=False)
class Binding:
    candidates: list[CandidateInput]
    """The variables that are used. The first is the tool's INPUT."""
    quantities: list[Quantity]
    """What each is taken to measure."""
    inward: np.ndarray
    """The model's inputs by these variables."""

    def channel_weights(self, card: Card) -> ChannelWeights:
        feeds = self.inward[card.targets]
        profiled = {card.inputs[index].standard_name for index in card.targets if _profile(card, card.inputs[index])}
        kinds = [quantity.standard_name for quantity in self.quantities]
        targets = [index for index, kind in enumerate(kinds) if feeds[:, index].any() or kind in profiled]
        target_channels = [card.inputs[target] for target in card.targets]
        outward = feeds[:, targets].T.copy()
        for row, index in zip(outward, targets, strict=True):
            if kinds[index] in profiled:
                layers = [at for at, channel in enumerate(target_channels) if channel.standard_name == kinds[index]]
                depths = [_depth(target_channels[layer]) for layer in layers]
                row[layers] = depth_weights(depths, [_depth(self.quantities[index])], damped=True)[0]
        return ChannelWeights(
            self.inward, tuple(targets), outward, tuple(self.quantities[index].lowest for index in targets)
        )

    def describe(self, card: Card) -> str:
        pairs = [
            f"{channel.title} from {' and '.join(self.candidates[index].name for index in np.flatnonzero(weights))}"
            for channel, weights in zip(card.inputs, self.inward, strict=True)
            if weights.any()
        ]
        return "; ".join(pairs)


def parse_mapping(mapping: str | Mapping[str, str] | None) -> dict[str, str]:
    """Such as "ndvi=greenness, rain=P": each of the model's names with the user's."""
    if not isinstance(mapping, str):
        return dict(mapping or {})
    pairs = [[side.strip() for side in part.split("=", 1)] for part in comma_separated(mapping)]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise InputError(f"MAPPING must be pairs such as ndvi=greenness, rain=P; not {mapping!r}.")
    return dict(pairs)


def bind(
    card: Card, candidates: Sequence[CandidateInput], mapping: Mapping[str, str], wanted: Sequence[Channel] = ()
) -> Binding:
    """A forecasting model forecasts the first candidate. A static one binds only the inputs that are `wanted`."""
    quantities = _renamed(card, candidates, mapping)
    if card.time:
        quantities[0] = _as_target(card, quantities[0], candidates[0].name)
    inward, missing = np.zeros((len(card.inputs), len(candidates))), []
    keys = [name_key(quantity.variable) for quantity in quantities]
    named = {name_key(channel.name) for channel in card.inputs}
    for weights, channel in zip(inward, card.inputs, strict=True):
        if wanted and channel not in wanted:
            continue
        if _profile(card, channel):
            layers = _layers(card, channel, quantities, candidates)
            weights[layers] = (
                depth_weights([_depth(quantities[layer]) for layer in layers], [_depth(channel)])[0] if layers else 0
            )
            continue
        same_name = [index for index, key in enumerate(keys) if key == name_key(channel.name)]
        alike = [
            index
            for index, quantity in enumerate(quantities)
            if channel.standard_name and quantity.standard_name == channel.standard_name and keys[index] not in named
        ]
        kinds = [other.standard_name for other in card.inputs if not (other.target and wanted)]
        is_only = kinds.count(channel.standard_name) == 1
        found = [0] if card.time and 0 in same_name else same_name or alike * is_only
        if found:
            weights[_only_one(card, channel, found, quantities, candidates)] = 1
        elif not channel.optional:
            missing.append(channel)
    if missing:
        raise InputError(
            f"The model {card.name} needs {listing(f'{channel.title} ({channel.name})' for channel in missing)}, "
            f"and found none among {listing((candidate.name for candidate in candidates), 20)}. "
            f"Add it, or name it in MAPPING: {missing[0].name}=yours."
        )
    profiles = {channel.standard_name for channel in card.inputs if channel.target and _profile(card, channel)}
    is_layer = [kind.standard_name in profiles and centimetres(kind.depth) is not None for kind in quantities]
    used = np.flatnonzero(inward.any(axis=0) | is_layer).tolist()
    return Binding([candidates[index] for index in used], [quantities[index] for index in used], inward[:, used])


def _depth(layer: Channel | Quantity) -> float:
    return centimetres(layer.depth) or 0.0


def _profile(card: Card, channel: Channel) -> bool:
    """One of several depths of the same thing, which may be interpolated from other depths."""
    alike = [card.inputs[index] for index in _at_depths(card.inputs, channel)]
    return card.time is not None and channel in alike and len(alike) > 1


def _at_depths(variables: Sequence[Channel | Quantity], channel: Channel) -> list[int]:
    """Which of them measure what `channel` does, at a known depth."""
    alike = [index for index, variable in enumerate(variables) if variable.standard_name == channel.standard_name]
    return [index for index in alike if centimetres(variables[index].depth) is not None]


def _as_channel(quantity: Quantity, channel: Channel) -> Quantity:
    return replace(quantity, variable=channel.name, standard_name=channel.standard_name, depth=channel.depth)


def _renamed(card: Card, candidates: Sequence[CandidateInput], mapping: Mapping[str, str]) -> list[Quantity]:
    quantities = [candidate.quantity for candidate in candidates]
    names = [candidate.name for candidate in candidates]
    channels = {name_key(channel.name): channel for channel in card.inputs}
    for name, given in mapping.items():
        found = [i for i, known in enumerate(names) if given == f"#{i + 1}" or name_key(known) == name_key(given)]
        if not found:
            raise InputError(f"MAPPING names {given}, which is not among {listing(names, 30)}.")
        meant = described(Quantity(name))
        if name_key(name) not in channels and not meant.depth:
            raise InputError(
                f"MAPPING names {name}, and the model {card.name} has: "
                f"{listing((channel.name for channel in card.inputs), 30)}."
            )
        channel = channels.get(name_key(name)) or Channel(name, meant.standard_name, meant.depth)
        quantities[found[0]] = _as_channel(quantities[found[0]], channel)
    return quantities


def _as_target(card: Card, quantity: Quantity, name: str) -> Quantity:
    targets = [card.inputs[index] for index in card.targets]

    def could_be(channel: Channel) -> bool:
        pair = {channel.standard_name, quantity.standard_name}
        return len(pair) == 1 or "" in pair or ("temperature" in pair and all(map(is_temperature, pair)))

    same_name = [target for target in targets if name_key(target.name) == name_key(quantity.variable)]
    fitting = same_name or list(filter(could_be, targets))
    if fitting and _profile(card, fitting[0]) and centimetres(quantity.depth) is not None:
        return replace(quantity, standard_name=fitting[0].standard_name)
    if len(fitting) != 1:
        what = quantity.standard_name.replace("_", " ") or "of an unknown kind"
        raise InputError(
            f"The model {card.name} forecasts {listing(target.title for target in targets)}, and {name} is {what}"
            + (f". Say which it is in MAPPING, such as {fitting[0].name}={name}." if fitting else ".")
        )
    return _as_channel(quantity, fitting[0])


def _layers(
    card: Card, channel: Channel, quantities: Sequence[Quantity], candidates: Sequence[CandidateInput]
) -> list[int]:
    layers = _at_depths(quantities, channel)
    names = listing(f"{candidates[index].name} at {quantities[index].depth}" for index in layers)
    what = channel.standard_name.replace("_", " ")
    if len({_depth(quantities[index]) for index in layers}) < len(layers):
        raise InputError(f"There is {what} twice at one depth: {names}. Give one of each.")
    if not channel.optional and len(layers) < FEWEST_DEPTHS:
        raise InputError(
            f"The model {card.name} needs {what} at {FEWEST_DEPTHS} or more depths, best from "
            f"{listing(other.depth for other in card.inputs if other.standard_name == channel.standard_name)}, "
            f"and found {names or 'none'}. Add the others, or give their depths in MAPPING: soil_temp_15cm=yours."
        )
    return layers


def _only_one(
    card: Card, channel: Channel, found: list[int], quantities: Sequence[Quantity], candidates: Sequence[CandidateInput]
) -> int:
    found = [index for index in found if candidates[index].is_given] or found
    nearest = min(abs(_depth(quantities[index]) - _depth(channel)) for index in found)
    found = [index for index in found if abs(_depth(quantities[index]) - _depth(channel)) == nearest]
    if len(found) > 1:
        raise InputError(
            f"The model {card.name} takes one {channel.title}, which could be "
            f"{listing(candidates[index].name for index in found)}. "
            f"Say which in MAPPING: {channel.name}={candidates[found[0]].name}."
        )
    return found[0]
