"""A small Keras 3 model that has been trained, so that no two weights are alike."""

import keras
import numpy as np

X = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)


def trained() -> keras.Model:
    keras.utils.set_random_seed(0)
    inputs = keras.Input((3,))
    hidden = keras.layers.Dense(4, "relu", name="hidden")(inputs)
    outputs = keras.layers.Dense(2, name="out")(
        keras.layers.BatchNormalization(name="norm")(hidden)
    )
    model = keras.Model(inputs, outputs)
    model.compile(keras.optimizers.Adam(0.1), "mse", run_eagerly=True)
    model.train_on_batch(X, X[:, :2])
    return model
