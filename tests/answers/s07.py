LOAD = "    return page(skills[name], fill_for_the_model(agent, skills[name]))"
LOOK_UP = "    if name not in skills:"
OFFER = 'agent.instructions.append(f"{INSTRUCTIONS}\\n{catalogue(listed)}")'
COMMAND = 'agent.slash_commands.setdefault(f"/{name}", as_command(skill))'
READABLE = "agent.folders.readable += folders_of(agent, skills.values())"
RUN = "return agent.run(page(skill, body))"

BUILD_WRONG = [
    ("the dict holds none", "skills = agent.shared(Skills)\n", "skills = {}\n"),
    ("Every request would pay", "name: skill.description", "name: skill.description + skill.body"),
    ("no line for `deploy`", "skills.items() if skill.for_model", "skills.items()"),
    ("ZeroDivisionError", "if listed and ", "if "),
    ("the agent has no load_skill", " and load_skill.name in agent.tools", ""),
    ("covers the folder", READABLE, "pass"),
    ("`style` is not for_user", "if skill.for_user:", "if True:"),
    ("the argument `body`", 'f"{body}', 'f"{skill.body}'),
    ("the page of `tea`", LOAD, "    return fill_for_the_model(agent, skills[name])"),
    ("that fill_for_the_model gives", LOAD, "    return page(skills[name], skills[name].body)"),
    ("the error lists the skill", LOOK_UP, "    if False:"),
    ("does not list `deploy`", "join(skills)", "join(agent.shared(Skills))"),
    ("$ARGUMENTS is filled in", RUN, "return agent.run(page(skill, skill.body))"),
    ("with its folder", RUN, "return agent.run(body)"),
    ("no model call after Ctrl-C", "if agent.cancel.is_set():", "if False:"),
    ("the outcome of agent.run", "return agent.run(", "agent.run("),
]
BUILD_RIGHT = [
    (
        "two sections, and a folder for each skill",
        OFFER,
        "agent.instructions += [INSTRUCTIONS, catalogue(listed)]",
        READABLE,
        "agent.folders.readable.extend(skill.folder for skill in skills.values())",
        "\\n\\n[The skill",
        "\\n[The skill",
    ),
    (
        "a list of its own, a KeyError and other words",
        "{catalogue(listed)}",
        "{'; '.join(n + ' = ' + d for n, d in listed.items())}",
        COMMAND,
        'agent.slash_commands = {"/" + name: as_command(skill)} | agent.slash_commands',
        'LookupError(f"there is no skill {name!r}. The skills are: ',
        'KeyError(f"Choose from ',
    ),
]

RAISE = "        raise LookupError("
RETURN = '    return f"{skills[name].body}'
WARM_UP_WRONG = [
    ("may hold --- too", '"---\\n", 2)', '"---\\n")[:3]'),
    ("first colon", "found[1].strip()", 'found[1].split(":")[0].strip()'),
    ("its folder is", "strip(), path.parent)", "strip(), path)"),
    ("named for the folder", "skills[path.parent.name]", "skills[path.parent]"),
    ("a dict from each folder's name", "    return skills\n", "    return list(skills.values())\n"),
    ("lines end in CRLF", 'read_text(encoding="utf-8-sig")', "read_bytes().decode()"),
    ("the path of a_bare", "{path} needs", "A skill needs"),
    ("nothing has been saved", "{skill.description}", "{skill}"),
    ("it holds 'tea'", "in skills.items())", "in list(skills.items())[:1])"),
    ("Leaving the folder out of the page", "Its files are in {skills[name].folder}", ""),
    (
        "Joining the name to a path",
        RAISE,
        '        file = skills["bake"].folder.parent / name / "SKILL.md"\n'
        "        if file.exists():\n"
        "            return file.read_text()\n" + RAISE,
    ),
    ("you returned", "raise LookupError(", "return str("),
    ("you raised ValueError", "LookupError", "ValueError"),
    ("bake and tea", "if name not in skills:", "if False:"),
]
WARM_UP_RIGHT = [
    ("keeps the body's last newline", "parts[2].strip()", "parts[2]"),
    ("resolves the folder", "strip(), path.parent)", "strip(), path.parent.resolve())"),
    (
        "another order, and a KeyError",
        "sorted(root.glob",
        "list(root.glob",
        "LookupError",
        "KeyError",
    ),
    (
        "looks at the folder when it loads",
        RETURN,
        "    assert list(skills[name].folder.iterdir())\n" + RETURN,
    ),
]
NOT_CODE = {
    "A description that does not say when": "It is in the words of a SKILL.md, and not in code.",
}
