"""Views, engines and the estimators built on them."""
