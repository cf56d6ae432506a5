import json

import pytest

CLEAN = "truth,score,note\n1,0.875,a\n0,0.75,b\n1,0.5,c\n0,0.5,d\n0,0.25,e\n1,0.25,f\n0,0.125,g\n"
COLUMNS = ["--truth", "truth", "--score", "score"]
LONG = "truth,score,note\n" + "0,1,a\n1,2,b\n" * 15_000


def as_json(outcome):
    code, out, err = outcome
    assert code == 0, err
    return json.loads(out, parse_constant=pytest.fail)


def refusal(outcome):
    code, out, err = outcome
    assert (code, out, err.count("\n")) == (1, "", 1), outcome
    return err
