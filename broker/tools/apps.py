"""The MCP Apps extension: a page for each tool that has one."""

from mcp.server.apps import Apps

from broker.studio.pages import PAGES


def app_extension() -> Apps:
    apps = Apps()
    for page in PAGES:
        apps.add_html_resource(
            page.uri,
            page.html(),
            name=page.name,
            title=page.title,
            description=f"The app that shows the result of {page.tool}.",
            prefers_border=True,
        )
    return apps


def app_metadata(tool: str) -> dict[str, dict[str, str]] | None:
    """A tool's `_meta`, which tells a host what to show its result in."""
    return next(({"ui": {"resourceUri": page.uri}} for page in PAGES if page.tool == tool), None)
