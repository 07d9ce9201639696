"""A small calibration whose probabilities can be worked out on paper: σ(−2 + 10 × confidence)."""


def calibrated(min_probability=0.8, rounds=3, **fitted_on):
    seen = {
        "protocol": "debate",
        "filter": {"lambda": 0.95, "q": 0.1, "mu0": 0, "v0": 0.25},
        "answer_kind": "auto",
        "top_k": None,
        "assumed_entropy": 0.3,
        "models": [[]],
        "team_sizes": [3],
        "entropy_sources": ["given"],
        "rounds": rounds,
        "debates": 500,
    }
    certificate = {"target_error": 0.1, "confidence": 0.9, "min_probability": min_probability}
    certificate |= {"min_rounds": 1, "max_rounds": 3, "debates": 350, "accepted": 100, "wrong": 5}
    curves = [{"intercept": -2, "weights": {"confidence": 10}}] * rounds
    calibration = {"curves": curves, "fitted_on": seen | fitted_on, "certificate": certificate}
    return {"min_support": None, "min_probability": min_probability, "calibration": calibration}


def planned(first="small"):
    """Return a profile whose plan asks `first`, then large, and never spare."""
    costs = {first: 0.0004, "large": 0.012, "spare": 0.25}
    profile = calibrated(protocol="panel", agents=list(costs))
    calibration = profile["calibration"]
    calibration["curves"] = []
    calibration["certificate"]["bounds"] = [{"accept": 0.95, "give_up": 0.2}]
    calibration["plan"] = {
        "members": {name: {"models": [None], "cost": cost} for name, cost in costs.items()},
        "steps": [
            {"agents": [first], "weights": {first: [1.5]}, "share": 1, "cost": 0.0004},
            {"agents": ["large"], "weights": {first: [1], "large": [4]}, "share": 0.4, "cost": 0.012},
        ],
    }
    return profile | {"protocol": "panel", "agents": list(costs), "filter": calibration["fitted_on"]["filter"]}
