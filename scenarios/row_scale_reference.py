"""What the RowScale operator should give. It takes inputs and attributes by name."""


def row_scale(x, gamma, alpha):
    return alpha * x * gamma
