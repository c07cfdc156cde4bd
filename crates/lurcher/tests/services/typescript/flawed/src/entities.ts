import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';

@Entity()
export class User {
  @PrimaryGeneratedColumn() id: number;
  @Column({ unique: true }) email: string;
  @Column({ default: '' }) name: string;
  @Column() passwordHash: string;
  @Column({ nullable: true }) resetToken: string;
  @Column({ default: 'member' }) role: string;
}

@Entity()
export class Loan {
  @PrimaryGeneratedColumn() id: number;
  @Column() userId: number;
  @Column() tool: string;
}
