import { Body, Controller, Get, Patch, Post, Res, UseGuards } from '@nestjs/common';
import { ThrottlerGuard } from '@nestjs/throttler';
import { Response } from 'express';
import { AccountsService } from './accounts.service';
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
  @UseGuards(ThrottlerGuard)
  async logIn(@Body() body: Credentials, @Res({ passthrough: true }) response: Response) {
    const token = await this.accounts.logIn(body.email, body.password);
    response.cookie('token', token, { secure: true, httpOnly: true, sameSite: 'strict' });
  }

  @Post('forgot-password')
  forgotPassword(@Body('email') email: string) {
    return this.accounts.startReset(email);
  }

  @Get('me')
  @UseGuards(MemberGuard)
  async me(@CallerId() id: number) {
    const { email, name } = await this.accounts.find(id);
    return { email, name };
  }

  @Patch('me')
  @UseGuards(MemberGuard)
  edit(@CallerId() id: number, @Body('name') name: string) {
    return this.accounts.edit(id, { name });
  }
}
