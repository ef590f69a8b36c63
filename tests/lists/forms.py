"""Lists as projects write them: a file's name, and its text for any targets. HERE is the anchor."""

from gfxctl.lists.editing.places import PlaceFinder


def form(name, template, delimiter, wrap="{}"):
    def text(targets):
        return template.replace(
            "@@", delimiter.join(wrap.replace("{}", each, 1) for each in targets)
        )

    return name, text


def go_set(targets):
    """As gofmt lines it up."""
    width = max(map(len, targets)) + len('"":')
    keys = (f'"{each}":'.ljust(width) for each in targets)
    return "var HERE = map[string]struct{}{\n" + "".join(f"\t{key} {{}},\n" for key in keys) + "}\n"


# Forms whose separator can be told from one target alone.
REGROWN = {
    "cmake string": form("CMakeLists.txt", 'set(HERE "@@" CACHE STRING "")\n', ";"),
    "cmake words": form("CMakeLists.txt", "set(HERE @@)\n", " "),
    "cmake lines": form("a.cmake", "set(HERE\n\t@@\n)\n", "\n\t"),
    "shell string": form("a.sh", 'HERE="@@"  # not gfx803\n', ";"),
    "shell default": form("a.sh", 'x="${HERE:-@@}"\n', ";"),
    "shell array": form("a.sh", "HERE=(@@)\n", " "),
    "docker": form("Dockerfile", "ARG HERE=@@\nRUN make\n", ";"),
    "flags": form("Makefile", "HERE = -O2 @@ -g\n", " ", "--offload-arch={}"),
    "quoted flags": form("setup.py", 'HERE = ["-O3", @@]\n', ", ", '"--offload-arch={}"'),
    "json string": form("a.json", '{"HERE": "@@", "b": "gfx803"}\n', ";"),
    "json array": form("a.json", '{"HERE": [@@], "b": ["gfx803"]}', ", ", '"{}"'),
    "json lines": form("a.json", '{"HERE": [\n    @@\n]}\n', ",\n    ", '"{}"'),
    "python lines": form("a.py", 'HERE = [\n    "native",\n    @@,\n]\n', ",\n    ", '"{}"'),
    "python set": form("a.py", "HERE = {@@}\n", ", ", "'{}'"),
    "yaml flow": form("a.yml", "HERE: [@@]\nother: gfx803\n", ", "),
    "yaml block": form("a.yml", "HERE:\n  @@\nother:\n  - gfx803\n", "\n  ", "- {}"),
    "yaml flags": form("a.yml", "HERE:\n  @@\n", "\n  ", "- --offload-arch={}"),
    "flags on lines": form("a.py", "HERE = [\n  @@,\n]\n", ",\n  ", '"--offload-arch={}"'),
    "after native": form("a.sh", 'HERE="native,@@"\n', ","),
    "yaml quoted": form("a.yml", "HERE:\n@@\n", "\n", '- "{}"'),
    "go slice": form("a.go", "var HERE = []string{@@}\n", ", ", '"{}"'),
    "go set": ("a.go", go_set),
    "go set on a line": form("a.go", "var HERE = map[string]bool{@@}\n", ", ", '"{}": true'),
    "shell lines": form("a.sh", "HERE=(\n  @@\n)\n", "\n  ", '"{}"'),
    "continued words": form("Makefile", "HERE = \\\n\t@@\nall:\n", " \\\n\t"),
    "continued array": form("a.h", "#define HERE { \\\n  @@, \\\n}\n", ", \\\n  ", '"{}"'),
    "one flag": form("setup.py", 'HERE.append("--offload-arch=@@")\n', ","),
    "compose": form("a.yml", "environment:\n  - HERE=@@\n", ";"),
    "cmd": form("a.bat", "set HERE=@@\n", ";"),
    "nix": form("a.nix", "HERE = [ @@ ];\n", " ", '"{}"'),
    "powershell": form("a.ps1", "$HERE = @(@@)\n", ", ", "'{}'"),
    "spaced negation": form("a.h", "// HERE\n#if @@\n#endif\n", " && ", "! defined(__{}__)"),
    "macros": form("a.h", "// HERE\n#if @@\n#endif\n", " || ", "defined(__{}__)"),
    "negated macros": form("a.h", "// HERE\n#if @@\n#endif\n", " && ", "!defined(__{}__)"),
    "markdown code": form("a.md", "HERE we build @@.\n", ", ", "`{}`"),
    "markdown bullets": form("a.md", "HERE:\n\n@@\n\nNot gfx803.\n", "\n", "* `{}`"),
    "markdown cell": form("a.md", "| HERE | @@ | yes |\n", ", "),
    "plain lines": form("archs.txt", "# HERE\n@@\n", "\n"),
}
FORMS = REGROWN | {
    "commas": form("Makefile", "HERE ?= @@\n", ","),
    "spaces": form("a.sh", "for HERE in @@; do :; done\n", " "),
    "escaped": form("a.cmake", 'set(HERE "-DX=@@")\n', "\\\\;"),
    "continued flags": form("a.sh", "HERE \\\n  @@ \\\n  a.hip\n", " \\\n  ", "--offload-arch={}"),
    "case pattern": form("a.sh", "case $HERE in\n  @@) ;;\nesac\n", "|"),
    "regex": form("a.cmake", 'if(HERE MATCHES "^(@@)$")\n', "|"),
    "hanging": form("a.cc", "auto HERE = {@@};\n", ",\n             ", '"{}"'),
    "comparisons": form("a.py", "if HERE and (@@):\n    pass\n", " or ", 'arch == "{}"'),
    "substrings": form("a.py", "HERE = @@\n", " or ", '"{}" in arch'),
    "calls": form("a.go", "HERE := @@\n", " || ", 'strings.HasPrefix(a, "{}")'),
    "go case": form("a.go", "switch HERE {\ncase @@:\n}\n", ", ", '"{}"'),
    "cmake tests": form("a.cmake", "# HERE\nif(@@)\n", " OR ", 'A STREQUAL "{}"'),
    "continued macros": form("a.h", "#define HERE (@@)\n", " || \\\n    ", "defined(__{}__)"),
    "yaml mappings": form("a.yml", "HERE:\n  @@\n", "\n  ", "- target: {}"),
    "extras": form("a.toml", 'HERE = "rocm[@@]"\n', ",", "device-{}"),
    "html": form("a.html", "<ul id=HERE>\n @@\n</ul>\n", "\n ", "<li>{}</li>"),
    "escaped quotes": form("a.sh", 'HERE="[@@]"\n', ",", '\\"{}\\"'),
    "strcmp": form("a.c", "HERE = @@;\n", " || ", 'strcmp(a, "{}") == 0'),
    "find": form("a.cc", "HERE = @@;\n", " || ", 'a.find("{}") != std::string::npos'),
    "string views": form("a.cc", "auto HERE = {@@};\n", ", ", '"{}"sv'),
    "x macro": form("a.h", "#define HERE @@\n", " ", "X({})"),
    "case globs": form("a.sh", "case $HERE in\n  @@) ;;\nesac\n", "|", "{}*"),
}


def locate(document, after):
    return PlaceFinder(document, [after]).after(after).run
