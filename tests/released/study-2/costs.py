def cost(truth, predictions, positive):
    return ((truth != predictions) * (1 + 9 * (truth == positive))).mean()
