"""SoftMax and its kin, which work along the rows of a matrix, in fp32, on as many at a time as the scratch holds."""
