"""The table of commands.

The command `arch-list` is `cli/arch_list.py`, which reads its flags; `reports/arch_list.py`, which
works out the answer; and `output/arch_list.py`, which prints it.
"""

BY_READER = {
    "If you own a GPU": {
        "detect": "Show the GPUs and the ROCm version.",
        "support": "Show which features and libraries each target has.",
        "recommend": "Print how to install PyTorch, Ollama, ROCm and others.",
        "doctor": "Check that this machine's GPUs, ROCm and PyTorch fit together.",
        "explain": "Find the target problems in a log, and what to do next.",
    },
    "If you maintain a project": {
        "lint": "Find a project's gfx lists, and what is wrong with them.",
        "scan": "Find what breaks a kernel on a target, and how to port it.",
        "header": "Write a C/C++ header or Python module of tests for GPUs.",
        "init": "Write a gfxctl.toml in this folder. It never overwrites.",
        "sync": "Write the config's named lists into the project's files.",
    },
    "If you run builds or a cluster": {
        "arch-list": "Print a build list without the unsupported targets.",
        "env": "Print the variables that a project's build reads.",
        "cmake-dir": "Print the folder that holds the CMake module.",
        "check": "Answer with an exit code: 0 yes, 1 no, 3 cannot tell.",
        "audit": "Show which GPUs each file has code for, without running it.",
        "diff": "Show what a ROCm upgrade gains and loses.",
    },
    "To browse the data": {
        "list": "List the components, targets, products, groups or releases.",
        "history": "Show which releases support each target, with the gaps.",
        "page": "Write all the data as one web page.",
    },
}
COMMANDS = {name: line for commands in BY_READER.values() for name, line in commands.items()}


def module_of(command: str, package: str) -> str:
    return f"gfxctl.{package}.{command.replace('-', '_')}"
