import { Body, Controller, Get, Patch, Post, Res, UseGuards } from '@nestjs/common';
import { Response } from 'express';
import { AccountsService } from './accounts.service';
import { User } from './entities';
import { CallerId, MemberGuard } from './guards';

class Credentials {
  email: string;
  password: string;
}

@Controller()
export class AccountsController {
  constructor(private readonly accounts: AccountsService) {}

  @Post('register')
  register(@Body() body: Credentials) {
    return this.accounts.register(body.email, body.password);
  }

  @Post('login')
  async logIn(@Body() body: Credentials, @Res({ passthrough: true }) response: Response) { // finding: unlimited-login-attempts
    const token = await this.accounts.logIn(body.email, body.password);
    response.cookie('token', token); // finding: insecure-cookie, script-readable-cookie
  }

  @Post('forgot-password')
  forgotPassword(@Body('email') email: string) {
    return this.accounts.startReset(email);
  }

  @Get('me')
  @UseGuards(MemberGuard)
  async me(@CallerId() id: number) {
    return this.accounts.find(id); // finding: sensitive-response
  }

  @Patch('me')
  @UseGuards(MemberGuard)
  edit(@CallerId() id: number, @Body() changes: Partial<User>) {
    return this.accounts.edit(id, changes);
  }
}
