import strawberry
from graphql.validation import NoSchemaIntrospectionCustomRule
from strawberry.extensions import AddValidationRules, QueryDepthLimiter
from strawberry.fastapi import GraphQLRouter


@strawberry.type
class Query:
    @strawberry.field
    def nightly_rate(self, large: bool) -> int:
        return 45 if large else 30


limits = [QueryDepthLimiter(max_depth=6), AddValidationRules([NoSchemaIntrospectionCustomRule])]
schema = strawberry.Schema(query=Query, extensions=limits)
router = GraphQLRouter(schema)
