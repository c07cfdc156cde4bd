const { graphqlHTTP } = require('express-graphql');
const { buildSchema } = require('graphql');
const cuisines = require('./cuisines.json');

const schema = buildSchema(`
  type Cuisine { name: String!, related: [Cuisine!] }
  type Query { cuisines: [Cuisine!]! }
`);

module.exports = graphqlHTTP({ // finding: graphql-introspection, graphql-unbounded-depth
  schema,
  rootValue: { cuisines: () => cuisines },
  graphiql: true,
});
