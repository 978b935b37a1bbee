"""A chat client that shows apps: Chromium and the reference AppBridge, in front of a real agent."""

from contextlib import asynccontextmanager
from pathlib import Path

from tests.support.browser import browser_page, needs

HOST_SCRIPT = Path(__file__).parents[1] / "apps" / "host" / "node_modules" / "host.js"

needs_host = needs(HOST_SCRIPT.exists(), "needs Node.js, for `make app-host`")


def on_the_wire(model):
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


class Chat:
    def __init__(self, page, agent):
        self.page = page
        self.calls = []  # those that an app has made
        self.requests = []  # of the network
        self._agent = agent

    async def show(self, tool, arguments=None, *, result=None, **host_context):
        """Call the tool, show its result in the app that it names, and return the app's frame."""
        listed = next(one for one in (await self._agent.list_tools()).tools if one.name == tool)
        uri = await self.page.evaluate("tool => appOf(tool)", on_the_wire(listed))
        (page,) = (await self._agent.read_resource(uri)).contents
        assert page.mime_type == "text/html;profile=mcp-app"
        result = result or on_the_wire(await self._agent.call_tool(tool, arguments))
        shown = {"html": page.text, "input": arguments or {}, "result": result, "hostContext": host_context}
        await self.page.evaluate("shown => showApp(shown)", shown)
        frame = await (await self.page.query_selector("iframe")).content_frame()
        await frame.get_by_text("Waiting for the result").wait_for(state="detached")
        return frame

    async def call_tool(self, name, arguments):
        self.calls.append(name)
        return on_the_wire(await self._agent.call_tool(name, arguments))


@asynccontextmanager
async def chat_with(agent, width=640):
    assert HOST_SCRIPT.exists(), "The apps' host is not built; run `make app-host`."
    async with browser_page(viewport={"width": width, "height": 900}) as page:
        chat = Chat(page, agent)
        page.on("request", lambda request: chat.requests.append(request.url))
        await page.expose_function("callTool", chat.call_tool)
        await page.set_content('<!doctype html><body style="margin: 0"></body>')
        await page.add_script_tag(path=HOST_SCRIPT)
        yield chat
        assert await page.evaluate("problems") == []
        assert chat.requests == []
