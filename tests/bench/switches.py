def compare(folder, options):
    yield ""
