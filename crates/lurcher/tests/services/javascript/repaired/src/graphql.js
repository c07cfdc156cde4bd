const { graphqlHTTP } = require('express-graphql');
const { buildSchema, NoSchemaIntrospectionCustomRule } = require('graphql');
const depthLimit = require('graphql-depth-limit');
const cuisines = require('./cuisines.json');

const schema = buildSchema(`
  type Cuisine { name: String!, related: [Cuisine!] }
  type Query { cuisines: [Cuisine!]! }
`);

module.exports = graphqlHTTP({
  schema,
  rootValue: { cuisines: () => cuisines },
  validationRules: [NoSchemaIntrospectionCustomRule, depthLimit(5)],
});
