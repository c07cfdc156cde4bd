import strawberry


@strawberry.type
class Query:
    @strawberry.field
    def parent(self) -> "Query":
        return Query()


schema = strawberry.Schema(Query)
