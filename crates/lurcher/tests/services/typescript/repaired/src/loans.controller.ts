import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import {
  BadRequestException, Body, Controller, Delete, Get, Header, Param, ParseIntPipe, Post, UploadedFile, UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { FileInterceptor } from '@nestjs/platform-express';
import { InjectRepository } from '@nestjs/typeorm';
import escapeHtml from 'escape-html';
import { Repository } from 'typeorm';
import { Loan } from './entities';
import { CallerId, MemberGuard } from './guards';

@Controller('loans')
@UseGuards(MemberGuard)
export class LoansController {
  constructor(@InjectRepository(Loan) private readonly loans: Repository<Loan>) {}

  @Post()
  async borrow(@CallerId() userId: number, @Body('tool') tool: string) {
    try {
      await this.loans.insert({ userId, tool });
    } catch {
      throw new BadRequestException('That tool cannot be borrowed');
    }
  }

  @Get('slip')
  @Header('Content-Type', 'text/html')
  async slip(@CallerId() userId: number) {
    const loans = await this.loans.findBy({ userId });
    return `<ul>${loans.map((loan) => `<li>${escapeHtml(loan.tool)}</li>`).join('')}</ul>`;
  }

  @Delete(':id')
  async cancel(@CallerId() userId: number, @Param('id', ParseIntPipe) id: number) {
    await this.loans.delete({ id, userId });
  }

  @Post('damage-photos')
  @UseInterceptors(FileInterceptor('photo'))
  async reportDamage(@UploadedFile() photo: Express.Multer.File) {
    const extension = extname(photo.originalname);
    if (!['.jpg', '.png'].includes(extension)) throw new BadRequestException('Send a JPEG or PNG');
    await writeFile(join('public', randomUUID() + extension), photo.buffer);
  }
}
