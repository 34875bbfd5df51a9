- id: lmkit
  name: lmkit check
  description: Reports the typos in a project's text files.
  # It is given files of every type, and picks from them as a check of the whole project does.
  entry: lmkit check --force-exclude
  language: python
  # One process sees all the files, since each is evidence for the others.
  require_serial: true
