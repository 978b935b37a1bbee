"""OAuth clients, and where they may have a user sent."""

from mcp.shared.auth import OAuthClientInformationFull
from pydantic import AnyUrl

from broker.inbox.grants import Grants
from broker.server.http.site import is_loopback


def is_safe_redirect(uri: AnyUrl) -> bool:
    """The SDK would take `javascript:` too, and plain http to anywhere."""
    is_private = uri.scheme == "https" or (uri.scheme == "http" and is_loopback(uri.host))
    return is_private and not (uri.username or uri.password) and uri.fragment is None


class Client(OAuthClientInformationFull):
    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        # A program listens on whichever port is free, so on loopback the port may differ (RFC 8252, 7.3).
        if redirect_uri and is_safe_redirect(redirect_uri) and is_loopback(redirect_uri.host):
            registered = map(_without_port, self.redirect_uris or ())
            if _without_port(redirect_uri) in registered:
                return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def find_client(grants: Grants, client_id: str) -> Client | None:
    record = grants.client(client_id)
    return Client.model_validate_json(record) if record else None


def _without_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.host, uri.path, uri.query
