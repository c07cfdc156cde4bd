import { ApolloDriver, ApolloDriverConfig } from '@nestjs/apollo';
import { Module } from '@nestjs/common';
import { GraphQLModule } from '@nestjs/graphql';
import { JwtModule } from '@nestjs/jwt';
import { ThrottlerModule } from '@nestjs/throttler';
import { TypeOrmModule } from '@nestjs/typeorm';
import depthLimit from 'graphql-depth-limit';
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
    JwtModule.register({ secret: process.env.JWT_SECRET }),
    ThrottlerModule.forRoot([{ ttl: 60_000, limit: 5 }]),
    GraphQLModule.forRoot<ApolloDriverConfig>({
      driver: ApolloDriver,
      typePaths: ['./**/*.graphql'],
      introspection: false,
      validationRules: [depthLimit(5)],
    }),
  ],
  controllers: [AccountsController, AdminController, LoansController],
  providers: [AccountsService],
})
export class AppModule {}
