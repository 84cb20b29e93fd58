"""Files, mail, and what is on the phone's screen."""

from ..output import Output
from ..world import Item
from .context import Context, named, table


def list_files(context: Context) -> Output:
    return context.listing("files", [(file["name"], file["modified"]) for file in context.world.files])


def open_file(context: Context, name: str) -> Output:
    file = named(context.world.files, name, "file", "files list")
    return context.opened(file, file["text"], file["file"])


def list_mail(context: Context) -> Output:
    return context.listing("mail", map(_summary, context.world.mail))


def search_mail(context: Context, query: str) -> Output:
    return Output(
        table(map(_summary, context.search("mail", query, context.world.mail, "subject", "from", "text")))
    )


def open_mail(context: Context, name: str) -> Output:
    mail = named(context.world.mail, f"m{name:0>2}" if name.isdecimal() else name, "email", "mail list")
    head = "\n".join(f"{field.title()}: {mail[field]}" for field in ("from", "to", "date", "subject"))
    return context.opened(mail, f"{head}\n\n{mail['text']}")


def _summary(mail: Item) -> tuple[str, ...]:
    return mail["name"], mail["date"][:10], mail["from"].partition(" <")[0], mail["subject"]


def list_screens(context: Context) -> Output:
    context.attempt.note("list", what="screens")
    shots = table((shot["name"], shot["date"]) for shot in context.world.shots)
    apps = table(
        (f"{app['name']}/{screen['name']}", f"{app['title']}: {screen['title']}")
        for app in context.world.apps
        for screen in app["screens"]
    )
    return Output(f"Screenshots (pictures; older chats and posts survive only here)\n{shots}\n\nApps\n{apps}")


def open_screen(context: Context, name: str) -> Output:
    wanted = "/".join(name.lower().split())
    for app in context.world.apps:
        paths = [f"{app['name']}/{screen['name']}" for screen in app["screens"]]
        if wanted in paths or wanted == app["name"]:
            place = paths.index(wanted) if wanted in paths else 0
            screen, others = app["screens"][place], paths[:place] + paths[place + 1 :]
            more = f"\n\nOther screens: {', '.join(others)}" if others else ""
            return context.opened(
                screen, f"{app['title']}: {screen['title']}\n\n{screen['text'].rstrip()}{more}"
            )
    shot = named(context.world.shots, name, "screenshot or app screen", "phone screens")
    return context.opened(
        shot, f"{shot['name']}, taken {shot['date']}. Look at the picture to read it.", shot["file"]
    )
