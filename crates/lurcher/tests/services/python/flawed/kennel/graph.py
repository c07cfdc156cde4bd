import strawberry
from strawberry.fastapi import GraphQLRouter


@strawberry.type
class Query:
    @strawberry.field
    def nightly_rate(self, large: bool) -> int:
        return 45 if large else 30


schema = strawberry.Schema(query=Query)  # finding: graphql-introspection, graphql-unbounded-depth
router = GraphQLRouter(schema)
