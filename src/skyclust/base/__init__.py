"""What every stage needs: errors, array types, compiled kernels, threads and hashing."""
