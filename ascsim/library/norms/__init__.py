"""The normalisations, which work along the rows of a matrix in fp32."""
