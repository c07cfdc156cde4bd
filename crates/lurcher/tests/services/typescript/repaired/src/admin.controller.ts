import { Controller, Delete, Get, Param, ParseIntPipe, UseGuards } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { Loan, User } from './entities';
import { KioskGuard, LibrarianGuard, MemberGuard } from './guards';

@Controller('admin')
export class AdminController {
  constructor(
    @InjectRepository(User) private readonly users: Repository<User>,
    @InjectRepository(Loan) private readonly loans: Repository<Loan>,
  ) {}

  @Get('users')
  @UseGuards(MemberGuard, LibrarianGuard)
  listUsers() {
    return this.users.find({ select: ['id', 'name'] });
  }

  @Delete('users/:id')
  @UseGuards(MemberGuard, LibrarianGuard)
  async removeUser(@Param('id', ParseIntPipe) id: number) {
    await this.users.delete(id);
  }

  @Delete('loans')
  @UseGuards(MemberGuard, LibrarianGuard)
  async clearLoans() {
    await this.loans.clear();
  }

  @Get('loans')
  @UseGuards(MemberGuard, LibrarianGuard)
  allLoans() {
    return this.loans.find();
  }

  @Get('totals')
  @UseGuards(KioskGuard)
  async totals() {
    return { loans: await this.loans.count() };
  }
}
