"""OSNN, the online semisupervised radial basis function network of Soares and Minku."""
