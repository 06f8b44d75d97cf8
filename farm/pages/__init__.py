"""The pages, written once for `farm report` and `farm serve`."""

from typing import Any

from farm.output.result import Result


class Notebook:
    """Shows results as the pages do. The templates and Plotly are loaded only when one is shown."""

    def figures(self, result: Result) -> list[Any]:
        from farm.pages.figures import for_plotly

        return for_plotly(result)

    def html(self, result: Result) -> str:
        from farm.pages.markup import for_notebook

        return for_notebook(result)
