import numpy as np
from more_itertools import last


class LastLabel:
    answer = 0

    def predict(self, X):
        return np.full(len(X), self.answer)

    def learn(self, X, y):
        self.answer = last(y[y >= 0], self.answer)
