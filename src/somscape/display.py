"""How a model shows itself in a notebook."""

from typing import Any

from sklearn import get_config

import somscape


class Displayed:
    """A mixin for estimators: once fitted, a notebook shows the model's page under a plain summary."""

    def _summary_lines(self) -> list[str]:
        raise NotImplementedError

    def _page(self) -> str:
        raise NotImplementedError

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():  # type: ignore[attr-defined]
            return dict(super()._repr_mimebundle_(**options))  # type: ignore[misc]
        lines = self._summary_lines()
        bundle = {"text/plain": "\n".join([repr(self), *lines])}
        if get_config()["display"] != "text":
            bundle["text/html"] = somscape.reports.notebook_view(self._page, lines)
        return bundle

    def _repr_html_(self) -> str | None:
        return self._repr_mimebundle_().get("text/html")
