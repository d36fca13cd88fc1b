# cause: repeated-work. Every look-up of a setting reads and parses the file again; fixed, once.
# After https://github.com/inventree/InvenTree/issues/4149
import configparser
import functools
import sys
import tempfile
import textwrap


def load(path):
    config = configparser.ConfigParser()  # HERE
    config.read(path)  # HERE
    return config


def get_setting(path, section, key):
    return load(path)[section][key]  # HERE


def label(path, part):
    width = int(get_setting(path, "labels", "width"))
    currency = get_setting(path, "prices", "currency")
    return textwrap.fill(f"Part {part}: steel bracket, {part % 40 + 5} mm, {part * 0.37:.2f} {currency}", width)


if sys.argv[1:] == ["fixed"]:
    load = functools.cache(load)
with tempfile.NamedTemporaryFile("w", suffix=".ini") as settings:
    settings.write("[labels]\nwidth = 24\n[prices]\ncurrency = EUR\n")
    for plugin in range(12):
        settings.write(f"[plugin{plugin}]\nenabled = yes\nretries = {plugin}\npath = plugins/{plugin}\n")
    settings.flush()
    sheet = [label(settings.name, part) for part in range(1800)]
print(len(sheet), sum(map(len, sheet)))
