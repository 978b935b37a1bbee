"""The OAuth routes: the SDK's, for discovery, registration, codes, tokens and revocation, and our sign-in."""

from functools import lru_cache

from mcp.server.auth.routes import create_auth_routes, create_protected_resource_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from starlette.datastructures import Headers
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from broker.inbox.grants import Grants
from broker.inbox.users import Users
from broker.server.http.guesses import PasswordCheck
from broker.server.http.provider import Provider
from broker.server.http.refusals import Refusal
from broker.server.http.sign_in import SIGN_IN_PATH, SignIn
from broker.server.http.site import Site
from broker.server.http.tickets import Tickets

# With no public URL there is an issuer for each way to write loopback, as a client insists on its own.
_ISSUERS_KEPT = 8


class OAuthRoutes:
    def __init__(self, site: Site, users: Users, grants: Grants) -> None:
        self._site = site
        self._grants = grants
        self._tickets = Tickets()
        self._passwords = PasswordCheck(users)
        self._routes_of = lru_cache(_ISSUERS_KEPT)(self._build)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        issuer = self._site.issuer(Headers(scope=scope)["host"])
        if issuer is None:
            raise Refusal(
                404, "not_found", "Agents connect to /mcp with a token; signing in needs an https PUBLIC_URL."
            )
        await self._routes_of(issuer)(scope, receive, send)

    def _build(self, issuer: str) -> ASGIApp:
        # Parsed by the SDK's model, which adds no slash to the issuer: clients compare it exactly.
        urls = AuthSettings.model_validate(
            {"issuer_url": issuer, "resource_server_url": f"{issuer}/mcp", "validate_token_resource": False}
        )
        assert urls.resource_server_url
        [resource] = create_protected_resource_routes(
            urls.resource_server_url, [urls.issuer_url], resource_name="Feedback Broker"
        )
        sign_in = SignIn(issuer, self._grants, self._tickets, self._passwords)
        routes = [
            *create_auth_routes(
                Provider(issuer, self._grants, self._tickets),
                urls.issuer_url,
                client_registration_options=ClientRegistrationOptions(enabled=True),
                revocation_options=RevocationOptions(enabled=True),
            ),
            resource,
            Route("/.well-known/oauth-protected-resource", resource.endpoint, methods=["GET"]),
            Route(SIGN_IN_PATH, sign_in.handle, methods=["GET", "POST"]),
        ]
        return Router(routes, default=_not_found)


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    raise Refusal(404, "not_found", "There is nothing at this path; agents connect to /mcp.")
