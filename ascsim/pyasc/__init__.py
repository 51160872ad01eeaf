"""What `import asc` gives a script that `ascsim exec` runs: pyasc's names and meanings, over `ascsim.lang`."""
