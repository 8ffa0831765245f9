"""The study folder and model files. The only code that imports h5py."""
