import { ApolloDriver, ApolloDriverConfig } from '@nestjs/apollo';
import { Module } from '@nestjs/common';
import { GraphQLModule } from '@nestjs/graphql';
import { JwtModule } from '@nestjs/jwt';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AccountsController } from './accounts.controller';
import { AccountsService } from './accounts.service';
import { AdminController } from './admin.controller';
import { Loan, User } from './entities';
import { LoansController } from './loans.controller';

const { DATABASE_HOST: host, DATABASE_PASSWORD: password } = process.env;

@Module({
  imports: [
    TypeOrmModule.forRoot({ type: 'postgres', host, password, autoLoadEntities: true }),
    TypeOrmModule.forFeature([User, Loan]),
    JwtModule.register({ secret: 'spanners4ever' }), // finding: hardcoded-secret
    GraphQLModule.forRoot<ApolloDriverConfig>({ // finding: graphql-unbounded-depth, graphql-introspection, debug-mode
      driver: ApolloDriver,
      typePaths: ['./**/*.graphql'],
      introspection: true,
      includeStacktraceInErrorResponses: true,
    }),
  ],
  controllers: [AccountsController, AdminController, LoansController],
  providers: [AccountsService],
})
export class AppModule {}
