"""MCP, over stdio and streamable HTTP: the tools, entries as resources, and two prompts."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, TypeVar
from urllib.parse import unquote

import mcp_types as types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from lorestone.core.errors import InvalidError, LorestoneError
from lorestone.lore import chapters
from lorestone.runtime import Runtime
from lorestone.server.errors import error_response, status_of
from lorestone.server.reach import campaign_for
from lorestone.tools import agent_prompts, registry
from lorestone.tools.definition import ToolContext
from lorestone.tools.entry_text import as_data, in_full, named, seen

_Params = TypeVar("_Params")
_Result = TypeVar("_Result")
Context = ServerRequestContext[Any]

_ENTRY = "lorestone://entries/"
_PAGE = 200
_AS_OF = {"as_of": {"type": "string", "description": "A chapter, such as Chapter 5. Nothing later is seen."}}


def build_server(context_for: Callable[[Context], ToolContext]) -> Server[Any]:
    def handler(
        work: Callable[[ToolContext, _Params], _Result],
    ) -> Callable[[Context, _Params], Awaitable[_Result]]:
        async def handle(context: Context, params: _Params) -> _Result:
            try:
                return await asyncio.to_thread(lambda: work(context_for(context), params))
            except LorestoneError as error:
                raise MCPError(types.INVALID_PARAMS, str(error)) from None

        return handle

    return Server(
        "lorestone",
        version=version("lorestone"),
        instructions=agent_prompts.INSTRUCTIONS,
        on_list_tools=handler(_list_tools),
        on_call_tool=handler(_call_tool),
        on_list_resources=handler(_list_resources),
        on_list_resource_templates=handler(_list_templates),
        on_read_resource=handler(_read_resource),
        on_list_prompts=handler(_list_prompts),
        on_get_prompt=handler(_get_prompt),
    )


async def serve_stdio(runtime: Runtime, campaign_id: str, viewer: str, as_of: str = "") -> None:
    server = build_server(
        lambda _context: registry.outside_context(runtime, campaign_id, "mcp", viewer, as_of)
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


class HttpEndpoint:
    """For `/c/{campaign}/mcp`. It keeps no sessions, so any process can answer any request."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.sessions = StreamableHTTPSessionManager(
            build_server(self._context_for), json_response=True, stateless=True
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await asyncio.to_thread(
                campaign_for, self._runtime, scope["state"]["grant"], scope["path_params"]["campaign"]
            )
        except LorestoneError as error:
            await error_response(status_of(error), str(error))(scope, receive, send)
        else:
            await self.sessions.handle_request(scope, receive, send)

    def _context_for(self, context: Context) -> ToolContext:
        request = context.request
        assert isinstance(request, Request)
        campaign = self._runtime.campaign(request.path_params["campaign"])
        viewer = "player" if request.state.grant.role == "player" else request.query_params.get("as", "")
        return registry.outside_context(
            self._runtime, campaign.id, "mcp", viewer, request.query_params.get("as_of", "")
        )


def _list_tools(context: ToolContext, _params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    dated = _AS_OF if chapters.names(context.runtime, context.view.campaign_id) else {}
    tools = [
        types.Tool(
            name=each.name,
            description=each.description,
            input_schema=each.parameters | {"properties": each.parameters["properties"] | dated},
            annotations=types.ToolAnnotations.model_validate(each.annotations.model_dump()),
        )
        for each in registry.offers(context)
    ]
    return types.ListToolsResult(tools=tools)


def _call_tool(context: ToolContext, params: types.CallToolRequestParams) -> types.CallToolResult:
    arguments = dict(params.arguments or {})
    try:
        context.view = chapters.no_later_than(context.runtime, context.view, arguments.pop("as_of", None))
    except LorestoneError as error:
        return types.CallToolResult(content=[types.TextContent(text=f"Error: {error}")], is_error=True)
    use = registry.call(context, params.name, arguments)
    return types.CallToolResult(content=[types.TextContent(text=use.result)], is_error=use.failed)


def _list_resources(
    context: ToolContext, params: types.PaginatedRequestParams | None
) -> types.ListResourcesResult:
    after = (params and params.cursor) or ""
    rest = sorted((entry for entry in seen(context) if entry.id > after), key=lambda entry: entry.id)
    resources = [
        types.Resource(uri=_ENTRY + entry.id, name=entry.label, mime_type="text/markdown")
        for entry in rest[:_PAGE]
    ]
    return types.ListResourcesResult(
        resources=resources, next_cursor=rest[_PAGE - 1].id if rest[_PAGE:] else None
    )


def _list_templates(
    _context: ToolContext, _params: types.PaginatedRequestParams | None
) -> types.ListResourceTemplatesResult:
    template = types.ResourceTemplate(uri_template=_ENTRY + "{entry}", name="An entry, by its id or title")
    return types.ListResourceTemplatesResult(resource_templates=[template])


def _read_resource(context: ToolContext, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    if not params.uri.startswith(_ENTRY):
        raise InvalidError(f"There is no resource {params.uri}. An entry is {_ENTRY}ID.")
    text = as_data(in_full(context, named(context, unquote(params.uri.removeprefix(_ENTRY)))))
    contents = types.TextResourceContents(uri=params.uri, text=text, mime_type="text/markdown")
    return types.ReadResourceResult(contents=[contents])


def _list_prompts(
    _context: ToolContext, _params: types.PaginatedRequestParams | None
) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=name,
            description=prompt.description,
            arguments=[types.PromptArgument(name=prompt.argument, required=True)],
        )
        for name, prompt in agent_prompts.AGENT_PROMPTS.items()
    ]
    return types.ListPromptsResult(prompts=prompts)


def _get_prompt(context: ToolContext, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    text = agent_prompts.written(context, params.name, params.arguments or {})
    return types.GetPromptResult(
        messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))]
    )
