"""Lists the packages of the four folders that install as `earmark`; the rest is in setup.cfg."""

from setuptools import find_packages, setup

FOLDERS = {
    "earmark": "earmark",
    "datasets_scripts": "earmark.datasets_scripts",
    "loaders": "earmark.loaders",
    "metrics": "earmark.metrics",
}

setup(
    packages=[
        name
        for folder, package in FOLDERS.items()
        for name in [package, *(f"{package}.{inner}" for inner in find_packages(folder))]
    ]
)
