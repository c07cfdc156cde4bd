import strawberry
from strawberry.extensions import QueryDepthLimiter


@strawberry.type
class Query:
    @strawberry.field
    def parent(self) -> "Query":
        return Query()


schema = strawberry.Schema(Query, extensions=[QueryDepthLimiter(max_depth=8)])
