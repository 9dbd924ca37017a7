"""Warmup files, whose calls real TensorFlow must be able to run."""

import pytest
import tensorflow as tf
from model_server import CLASSES, ModelServer, save_model

import tensorwire as tw

INPUTS = {"ids": [[0, 1, 1]], "gain": [2]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("model")
    save_model(path)
    return ModelServer(path)


@pytest.fixture
def model(server):
    return tw.Model(server.path)


def logs_in(path):
    records = tf.data.TFRecordDataset(str(path)).as_numpy_iterator()
    return [CLASSES["PredictionLog"].FromString(record) for record in records]


def sums_of(server, path):
    replies = [server.Predict(log.predict_log.request)["outputs"] for log in logs_in(path)]
    return [
        tf.make_ndarray(output["value"]).tolist()
        for reply in replies
        for output in reply
        if output["key"] == "sums"
    ]


def test_each_mapping_is_a_predict_call(server, model, tmp_path):
    path = tmp_path / "assets.extra/tf_serving_warmup_requests"
    model.write_warmup(path, [INPUTS, {**INPUTS, "gain": [4]}], model_name="m", outputs="sums")
    assert sums_of(server, path) == [[-7], [-14]]
    request = logs_in(path)[0].predict_log.request
    assert (request.model_spec.name, request.output_filter) == ("m", ["sums"])
    model.check(path)


def test_batch_sizes_repeat_what_is_given_and_make_up_the_rest(server, model, tmp_path):
    model.write_warmup(tmp_path / "w", INPUTS, batch_sizes=[1, 3])
    model.write_warmup(tmp_path / "w", {"ids": [[0]]}, batch_sizes=[2], append=True)
    model.write_warmup(tmp_path / "w", batch_sizes=[1], append=True)
    assert sums_of(server, tmp_path / "w") == [[-7], [-7] * 3, [0, 0], [0]]


def test_the_signature_says_whether_examples_are_classified_or_regressed(server, model, tmp_path):
    for name in ("kind", "size"):
        model.write_warmup(
            tmp_path / "w", examples={"box": [[2.0, 1]]}, signature=name, append=True
        )
    first, second = logs_in(tmp_path / "w")
    [row] = server.Classify(first.classify_log.request)["result"]["classifications"]
    assert [one["score"] for one in row["classes"]] == [1, -2]
    assert server.Regress(second.regress_log.request)["result"]["regressions"] == [{"value": -1}]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"inputs": [INPUTS, {"gain": [1]}]}, "'ids'"),
        ({"inputs": INPUTS, "outputs": "total"}, "total"),
        ({"inputs": [INPUTS] * 1001}, "at most 1000"),
        ({"examples": {"box": [1.0]}, "signature": "kind"}, "box"),
        ({"inputs": INPUTS, "signature": "other"}, "other"),
        ({"inputs": []}, "needs inputs"),
    ],
)
def test_a_call_that_would_stop_serving_changes_nothing(model, tmp_path, keywords, cause):
    (tmp_path / "w").write_bytes(b"old")
    with pytest.raises((ValueError, KeyError), match=cause):
        model.write_warmup(tmp_path / "w", **keywords)
    assert (tmp_path / "w").read_bytes() == b"old"
