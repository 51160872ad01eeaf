def matmul_relu(a, b):
    return (a @ b).clip(min=0)
