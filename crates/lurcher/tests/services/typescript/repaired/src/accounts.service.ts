import { randomUUID } from 'node:crypto';
import { Injectable, Logger, UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { InjectRepository } from '@nestjs/typeorm';
import * as argon2 from 'argon2';
import { Repository } from 'typeorm';
import { User } from './entities';

@Injectable()
export class AccountsService {
  private readonly logger = new Logger(AccountsService.name);

  constructor(
    @InjectRepository(User) private readonly users: Repository<User>,
    private readonly jwt: JwtService,
  ) {}

  async register(email: string, password: string) {
    this.logger.log('New member');
    await this.users.insert({ email, passwordHash: await argon2.hash(password) });
  }

  async logIn(email: string, password: string) {
    const user = await this.users.findOneBy({ email });
    if (!user || !(await argon2.verify(user.passwordHash, password))) {
      throw new UnauthorizedException('Invalid email or password');
    }
    return this.jwt.signAsync({ sub: user.id, role: user.role });
  }

  async startReset(email: string) {
    await this.users.update({ email }, { resetToken: randomUUID() });
  }

  find(id: number) {
    return this.users.findOneByOrFail({ id });
  }

  async edit(id: number, changes: Partial<User>) {
    await this.users.update(id, changes);
  }
}
