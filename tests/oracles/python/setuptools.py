"""A stand-in for setuptools that builds the extensions at once."""


def setup(ext_modules, cmdclass, **_):
    command = cmdclass["build_ext"]()
    command.extensions = ext_modules
    command.build_extensions()
