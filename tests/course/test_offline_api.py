"""Every other test leans on the offline API being strict, so here it is shown to be."""

import anthropic
import pytest

from tests.helpers import bash

TEXT = {"type": "text", "text": "Hello."}


def results(request):
    return request["messages"][2]["content"]


@pytest.mark.parametrize(
    "spoil, complaint",
    [
        (lambda r: results(r).pop(), "no tool_result"),
        (lambda r: results(r).append(results(r)[0]), "answers no open tool_use"),
        (lambda r: results(r).insert(0, TEXT), "before any text"),
        (lambda r: results(r).append({"type": "text", "text": " "}), "blank"),
        (lambda r: results(r).clear(), "some content"),
        (lambda r: r["messages"].pop(), "must not be the assistant's"),
        (lambda r: results(r)[0].update(content="trimmed"), "different conversation"),
        (lambda r: r["messages"][1]["content"].pop(0), "different conversation"),
        (lambda r: r.update(system="Changed."), "different conversation"),
        (lambda r: r["tools"][0].update(description="Changed."), "different conversation"),
        (lambda r: r["tools"][0].update(name="a.b"), "must be unique and match"),
        (lambda r: r.update(tool_choice={"type": "any"}), "cannot be forced"),
        (lambda r: r["messages"][-1].update(content="x" * 5_000_000), "prompt is too long"),
    ],
)
def test_it_rejects_what_the_real_api_rejects(agent, api, use, spoil, complaint):
    use(agent, bash("true"), bash("true"))
    api.script("Fine.")
    agent.run("More.")
    request = api.requests[-1] | {"stream": False, "max_tokens": 100}
    spoil(request)
    with pytest.raises(anthropic.BadRequestError, match=complaint.replace("'", ".+")):
        api.model().connect().messages.create(**request)
    api.rejections.clear()


def test_scripts_can_be_kept_apart_by_their_first_message(agent, api):
    api.script("For anyone.")
    api.script("For the child.", when="Explore")
    assert agent.child("helper").run("Explore this.").answer == "For the child."
    assert agent.run("Go.").answer == "For anyone."
