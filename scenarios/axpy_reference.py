def axpy(problem, inputs):
    alpha = problem.args[3]
    return {"z": alpha * inputs["x"] + inputs["y"]}
