"""Maps air temperature from surface temperature and other predictors."""
