"""The browser. A page that is not public opens only once the attempt has seen a way to it."""

import re

from ..output import Output, Refused
from ..world import Item
from .context import Context, table


def sites(context: Context) -> Output:
    return context.listing("sites", [(site["url"], site["title"]) for site in context.world.web["sites"]])


def bookmarks(context: Context) -> Output:
    return context.listing(
        "bookmarks", [(mark["url"], mark["title"]) for mark in context.world.web["bookmarks"]]
    )


def search(context: Context, query: str) -> Output:
    public = [page for page in context.world.web["pages"] if page["access"] == "public"]
    found = context.search("web", query, public, "title", "url", "text")
    return Output(table((page["url"], page["title"]) for page in found))


def open_page(context: Context, address: str) -> Output:
    url = re.sub(r"^(?:https?://)?(?:www\.)?", "", address.strip("<>() ").lower())
    url = re.split(r"[?#]", url)[0].rstrip("/")
    page = next((page for page in context.world.web["pages"] if page["url"].lower() == url), None)
    if page is None or not _reached(context, page):  # the same words for both, so that guessing finds nothing
        raise Refused(
            f"{url} cannot be opened: there is no such page, or it must be reached by a link or a bookmark."
        )
    text = f"{page['title']}\n{page['url']}\n\n{page['text']}"
    return context.opened(page, text, page["file"], page["url"].replace("/", "-"))


def _reached(context: Context, page: Item) -> bool:
    web, attempt = context.world.web, context.attempt
    opened = {row["item"] for row in attempt.events("open")}
    seen = {link for other in web["pages"] if other["id"] in opened for link in other["links"]}
    if attempt.events("list", what="bookmarks"):
        seen |= {mark["url"] for mark in web["bookmarks"]}
    return page["access"] == "public" or page["url"] in seen
