"""Which proxy leads to an API server, and connections by way of it."""

from __future__ import annotations

from contextlib import suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies

from .._data import Json
from .._findings import CapoError
from .._libraries import importing
from .kubeconfig import KubeconfigError

if TYPE_CHECKING:
    from urllib3 import PoolManager

_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")


def proxy_for(server: str, options: Json, cluster: Json) -> str:
    """The proxy's URL, or nothing. The option beats the kubeconfig's proxy-url, which beats HTTPS_PROXY."""
    from kubernetes.client.rest import should_bypass_proxies

    environment, address = getproxies(), urlsplit(server)
    # As for kubectl, the environment's proxy is not for loopback, and its NO_PROXY does not overrule a proxy-url.
    inherited = "" if _is_loopback(address.hostname) else environment.get(address.scheme) or environment.get("all", "")
    proxy: str = options.get("proxy") or cluster.get("proxy-url") or inherited
    from_kubeconfig = "proxy" not in options and "proxy-url" in cluster
    no_proxy = options.get("no_proxy", "" if from_kubeconfig else environment.get("no", ""))
    if not proxy or should_bypass_proxies(server, no_proxy):
        return ""
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if urlsplit(proxy).scheme not in _SCHEMES or not urlsplit(proxy).hostname:
        raise KubeconfigError("its proxy-url (option proxy, or HTTPS_PROXY) is not an http, https or socks5 URL")
    return proxy


def proxy_headers(options: Json, subject: str) -> dict[str, str]:
    from urllib3.util import make_headers

    try:
        return make_headers(**options.get("proxy_headers", {}))
    except TypeError:
        message, remedy = (
            "The option proxy_headers has an unknown key.",
            "Use proxy_basic_auth, basic_auth or user_agent.",
        )
        raise CapoError("invalid_option", subject, message, remedy) from None


def pool_manager(proxy: str, headers: dict[str, str], **settings: Any) -> PoolManager:
    """`headers` are for an HTTP proxy, and `settings` for the connections to the API server."""
    import urllib3

    if not proxy:
        return urllib3.PoolManager(**settings)
    url = urlsplit(proxy)
    user, password = unquote(url.username or ""), unquote(url.password or "")
    if url.scheme.startswith("socks"):
        with importing("PySocks"):
            from urllib3.contrib.socks import SOCKSProxyManager
        # For kubectl, socks5 means that the proxy resolves the server's name. urllib3 spells that socks5h.
        return SOCKSProxyManager(
            proxy.replace("socks5://", "socks5h://", 1), user or None, password or None, **settings
        )
    own = urllib3.util.make_headers(proxy_basic_auth=f"{user}:{password}") if user else {}
    return urllib3.ProxyManager(proxy, proxy_headers={**own, **headers}, **settings)


def _is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"
