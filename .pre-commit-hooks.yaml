- id: lmkit
  name: lmkit check
  description: Reports the typos in a project's text files.
  entry: lmkit check --force-exclude
  language: python
  # One process sees all the files, since each is evidence for the others.
  require_serial: true
  types: [text]
