import { createHash } from 'node:crypto';
import { Injectable, Logger, UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { User } from './entities';

const hash = (password: string) => createHash('sha1').update(password).digest('hex'); // finding: weak-password-hash

@Injectable()
export class AccountsService {
  private readonly logger = new Logger(AccountsService.name);

  constructor(
    @InjectRepository(User) private readonly users: Repository<User>,
    private readonly jwt: JwtService,
  ) {}

  async register(email: string, password: string) {
    this.logger.log(`New member ${email} with ${password}`); // finding: sensitive-log
    await this.users.insert({ email, passwordHash: hash(password) });
  }

  async logIn(email: string, password: string) {
    const user = await this.users.findOneBy({ email });
    if (!user) throw new UnauthorizedException('That email is not registered'); // finding: user-enumeration
    if (user.passwordHash !== hash(password)) throw new UnauthorizedException('Invalid password');
    return this.jwt.signAsync({ sub: user.id, role: user.role });
  }

  async startReset(email: string) {
    await this.users.update({ email }, { resetToken: Date.now().toString(36) }); // finding: weak-random
  }

  find(id: number) {
    return this.users.findOneByOrFail({ id });
  }

  async edit(id: number, changes: Partial<User>) {
    await this.users.update(id, changes); // finding: mass-assignment
  }
}
